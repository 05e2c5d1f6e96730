"""The English that may surround an accepted phrase. `words.expand` explains the notation."""

from charter.assent.grammar import Role

ACCEPT = (
    *("yes", "confirm", "confirmed", "go ahead", "proceed", "yeah", "yep", "yup", "ok", "okay", "sure"),
    *("do it", "please do", "go for it", "agree", "agreed", "approve", "approved"),
)
DECLINE = ("no", "nope", "nah", "stop", "never mind", "nevermind", "don't", "do not", "not now")

_GOOD = "(good|great|fine|perfect|correct|right|accurate|ok|okay|alright|all right|acceptable|excellent"
_GOOD += "|fair|reasonable|wonderful|clear|in order)"
_VERY = "(|all|absolutely|perfectly|totally|exactly|just)"
_TO_ME = "(|to me|for me|with me|by me)"
_HELP = "(help|assistance|support|patience|time|understanding|efforts|service)"
_YOUR = "(your|the|all your|all the|your quick|your prompt|your kind|the quick)"
_HELPING = "(helping|helping me|helping out|assisting|assisting me|checking|confirming|clarifying|explaining"
_HELPING += "|understanding|asking|handling this|handling it|handling that|taking care of this"
_HELPING += "|taking care of it|taking care of that|sorting this out|arranging this|letting me know"
_HELPING += "|everything|that|this|the clarification|the information|the info|the explanation)"
_THANKS = "(thanks|thank you|many thanks|thanks a lot|thanks so much|thank you so much|thank you very much"
_THANKS += "|thanks very much|thanks again|thank you again)"

PHRASES = {
    Role.AND: "and, &, and then",
    Role.REMARK: f"""
        yes, yeah, yep, yup, yea, aye, oui, ok, okay, alright, all right, sure, sure thing, for sure,
        of course, absolutely, definitely, certainly, indeed, exactly, by all means, affirmative, agreed,
        confirmed, approved, accepted, understood, noted, got it, correct, good, very good, very well, fine,
        great, perfect, excellent, wonderful, fantastic, awesome, brilliant, lovely, cool, super, deal,
        fair enough, no problem, no worries, not a problem, no objections, oh, ah, well, so, hi, hello,
        in that case, i (see|understand|do|am sure|am certain|am ready), i'm (sure|certain|ready),
        (that|this|it|) makes sense, (you're|you are) right,
        (that's|thats|it's|that is|this is|it is|everything is|everything's|all is) {_VERY} {_GOOD} {_TO_ME},
        (that|this|it|everything|all|that all|it all|) (sounds|looks|seems) {_GOOD} {_TO_ME},
        (that|this|it|) sounds like a (|good|great) plan, all (good|correct|set|fine),
        (that|this|it) (would be|will be) {_GOOD}, (that'd|that'll) be {_GOOD},
        (that|this|it) (works|will work|would work|should work) (|fine|well|perfectly|great) (|for me),
        works for me, (that's|that is|this is) (|exactly) what i (want|need|would like|asked for),
        (that's|that is|that will be|that'll be) (it|the one|all|everything) (|i need) (|for today),
        you have my (approval|confirmation|permission|consent|go-ahead),
        {_THANKS} (|in advance), {_THANKS} for {_HELPING}, {_THANKS} for {_YOUR} {_HELP} (|with this|today),
        (i|) (|really|truly|greatly) appreciate (it|that|this), much appreciated,
        (i|) (|really|truly|greatly) appreciate {_YOUR} {_HELP} (|with this|today),
        (you've|you have) been (|very|so|really|most) helpful, have a (good|great|nice|lovely) (day|one),
        thx, ty, cheers, ta, merci (|beaucoup), (|muchas) gracias, danke, grazie, bye, goodbye,
        (best|kind|) regards, hurry (|up), (make it|be) (quick|fast),
        (i don't have|i do not have|i have no|no) time (to waste|for delays),
        👍, 👌, 🙏, 🙂, 😊, 😀, 😃, 😄, ☺, ✅, ✔, ✓, ❤
    """,
    Role.PLEASE: "please, pls, plz, kindly, just, simply, por favor",
    Role.MANNER: """
        now, right now, right away, straight away, immediately, instantly, at once, asap, promptly, quickly,
        as (soon|quickly) as possible, already, then, for me, for us, accordingly, with immediate effect,
        (without|no) (|any|further|more) (delay|delays),
        (|exactly) as (|you|you've|we) (described|discussed|outlined|stated|detailed|listed|proposed|planned
        |requested|mentioned|specified|suggested|agreed|shown|summarized|summarised|explained) (|above)
    """,
    Role.LEAD: """
        (i|we) (|really|definitely|still|do) (want|wish|need) (|you) to, let's, lets, let us, i'll, i will,
        (i'd|i would|we'd|we would) (|really|definitely|still) (like|love) (|you) to,
        (i'm|i am|we're|we are) (ready|happy|glad|willing|good) to, (i'm|i am) sure i want to,
        (i've|i have) decided to, (you|we) (can|may), feel free to, i (authorize|authorise) you to,
        (it's|it is) (ok|okay|fine) to, you have my (approval|confirmation|permission|consent) to
    """,
    Role.SPEAKER: "(i|we) (|do|hereby|fully|can)",
    Role.GO: """
        go (|right) ahead, proceed, continue, go on, carry on, (go|move) forward, move ahead, go through,
        go for it, do (it|so|that|this), please do (|it|so|that|this), make it (so|happen), get moving,
        get (it|this|that) (done|over with|sorted), get on with it
    """,
    Role.CONFIRM: "confirm",
    Role.AGREE: "agree, accept, approve, consent, authorize, authorise, am (fine|happy|ok|okay|good) with",
    Role.PERFORM: """
        process, processing, make, making, do, complete, completing, finalize, finalise, finalizing, finish,
        submit, apply, execute, perform, initiate, start, handle, arrange, carry out, put through
    """,
    Role.USE: "use, using, via",
    Role.THE: "the, this, that, these, those, my, our, a, an, the (above|proposed|requested)",
    Role.IT: "it, this, that, everything, (this|that) (option|plan|one), the (above|plan|process|action)",
    Role.THAT: "that",
    Role.FACTS: """
        (|all|all the|all of the|the updated) (details|information|info) (|above|provided|listed),
        (|the updated) (total|amount|price|cost|summary|terms),
        (this|that) (option|plan|combination|arrangement)
    """,
    Role.IS_FINE: f"""
        (is|are|looks|look|sounds|sound|seems|seem|will be|would be) {_VERY} {_GOOD} {_TO_ME},
        (works|work|will work|would work) (|fine|well|perfectly) (|for me)
    """,
    Role.BECAUSE: """
        (because|since|as) (|i|it's|it is|it was|they are), because of, due to,
        (|with|for) (the|my|) reason (|is|being|of), the reason for (cancellation|the cancellation|this) is
    """,
    Role.OF: "of",
    Role.FOR: "for, in, on, as, ending (in|with)",
    Role.WITH: "with",
    Role.TO: "to, into, onto, back to",
    Role.FROM: "from",
}
SMILES = (":)", ":-)", ":D")

# What stands for the object of an action with one part, exactly two, or several.
ONE = "it, this, that, (this|that) one"
BOTH = "both (|of them)"
SEVERAL = "them (|all), these, those, all (|of them), everything"
NUMBER_WORDS = "(|id|number|with id|with the id)"

# How a question may open before it comes to its verb.
OPENINGS = """
    (shall|should|may|can) (i|we) (|go ahead and), (do you want|would you like) (|me|us) to, please confirm,
    (|is it) (ok|okay) to, confirm, (i|we) will, i'll, (i am|i'm) about to, are you sure you want to
"""

# In a question or a value, words near these may say the opposite of the action, or put it off.
HEDGES = """
    no, not, none, never, nothing, neither, nor, false, 0, without, except, excluding, cannot, can't, won't,
    don't, doesn't, isn't, aren't, or, but, if, unless, instead, rather, otherwise, only, keep, keeping,
    leave, leaving, stay, stays, remain, remains, was, were, currently, previously, wait, hold, stop, maybe,
    after, before, until, when, once, within, later, tomorrow, next, (minute|hour|day|week|month|year),
    (minutes|hours|days|weeks|months|years), what, why, how, which, who, where, can, could, ?
"""
