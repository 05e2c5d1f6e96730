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
_HELP = "(help|assistance|support|patience|time|understanding|efforts|service|attention|response|guidance)"
_YOUR = "(your|the|all your|all the) (|quick|prompt|kind|great)"
_DONE = "(done|completed|processed|handled|finalized|finished|resolved|sorted|settled|taken care of)"
_HOLDUP = "(delay|delays|hesitation|pause|waiting|ado|fuss|stalling|excuses)"
_IMPATIENCE = f"""
    hurry (|up), (make it|be) (quick|fast|snappy), be quick about it, come on, speed it up, act (now|fast),
    (i don't have|i do not have|we don't have|i have no|there's no|there is no|no)
    time (to waste|to lose|for delays),
    (i don't|i do not|we don't) have all day, (don't|do not) (hesitate|delay|dawdle|stall|keep me waiting),
    (don't|do not) waste (|any|any more|my|more) time, (stop|quit) (stalling|delaying|dawdling),
    (stop|quit|no more|you're|you are|we're|we are) wasting (|my|precious|valuable) time (|here),
    enough {_HOLDUP},
    time is (of the essence|ticking|running out|money|short|critical), the clock is ticking,
    (i'm|i am|we're|we are) (in a hurry|in a rush|running out of time|short on time),
    (this is|it's|it is) (urgent|long overdue|taking too long|taking far too long|taking forever),
    (i've|i have) (waited|been waiting) long enough,
    i (want|need|expect) (it|this|that|everything) (|to be) {_DONE}, this is not a drill, no excuses,
    i (want|need|expect|demand) (|a|nothing but) (|prompt|swift|immediate|quick|fast|instant)
    (action|results|resolution|execution), (it's|it is|) about time, (it's|it is) time to act, chop chop,
    (enough|no more|less) (talk|talking|questions|discussion), enough is enough, the sooner the better,
    (i'm|i am) (waiting|losing patience|running out of patience), my patience is (wearing|running) thin,
    every (second|minute) counts, no (|further|more) discussion (|needed), no time for (|more) questions
"""
_PROPOSAL = "(option|plan|approach|arrangement|arrangements|solution|combination|proposal|steps|details"
_PROPOSAL += "|actions|choice|suggestion|offer|course of action|terms)"

PHRASES = {
    Role.AND: "and, &, and then, so, well",
    Role.REMARK: f"""
        yes, yeah, yep, yup, yea, aye, oui, ok, okay, alright, all right, sure, sure thing, for sure,
        of course, absolutely, definitely, certainly, indeed, exactly, by all means, affirmative, agreed,
        confirmed, approved, accepted, understood, noted, got it, correct, good, very good, very well, fine,
        great, perfect, excellent, wonderful, fantastic, awesome, brilliant, lovely, cool, super, deal,
        fair enough, no problem, no worries, not a problem, no objections, oh, ah, affirm, hi, hello,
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
        (you've|you have) been (|very|so|really|most) helpful, have a (good|great|nice|lovely) (day|one),
        thx, ty, cheers, ta, merci (|beaucoup), (|muchas) gracias, danke, grazie, bye, goodbye,
        (best|kind|) regards,
        (that|this|it) (would|will) be (|very|really) (helpful|appreciated), (that|this|it) suits me,
        (i|we) (am|are), it is, that is, sir, madam, ma'am, mate, (i'd|i would) (like|love) that,
        (i'm|i am) (absolutely|quite|very|completely|totally) (sure|certain), i'm positive, nothing else,
        (i'm|i am) (sure|certain) (about|of) (it|that|this), (i|we) have no (|more|further|other) questions,
        no (more|further|other) questions, (that|this|it) (matches|meets) my (needs|request|requirements),
        (i|we) (|fully) understand (that|this), (that|this) (is|was) my decision, my mind is made up,
        (the|that|this|my) list is (complete|correct), (you|) got it right,
        (spot on|no doubt|without a doubt|no questions|no complaints|good to go),
        {_IMPATIENCE},
        👍, 👌, 🙏, 🙂, 😊, 😀, 😃, 😄, ☺, ✅, ✔, ✓, ❤
    """,
    Role.THANKS: """
        (|many) thanks, thank you, much appreciated, (i'm|i am) (|very|so|really) grateful,
        (i|i'd|i would|) (|really|truly|greatly|do) appreciate (|it|that|this),
        (thanks|thank you) (|so much|very much|a lot|a bunch|again|once again|kindly|in advance)
    """,
    Role.PLEASE: "please, pls, plz, kindly, just, simply, por favor",
    Role.MANNER: f"""
        now, right now, right away, straight away, immediately, instantly, at once, asap, promptly, quickly,
        as (soon|quickly) as possible, already, then, for me, for us, accordingly, with immediate effect,
        as (soon|quickly|fast) as you can, at your earliest convenience, posthaste, with (|all) haste, pronto,
        fast, quick, directly, forthwith, as above, once and for all, on my behalf,
        swiftly, urgently, right this (instant|second), this instant, effective immediately,
        (without|no|with no) (|any|further|more|any further|any more) {_HOLDUP}, as well, too, also,
        (|exactly) as (|you|you've|we) (described|discussed|outlined|stated|detailed|listed|proposed
        |requested|mentioned|specified|suggested|agreed|shown|summarized|summarised|explained|instructed
        |presented|indicated|confirmed|noted) (|above)
    """,
    Role.LEAD: """
        (i|we) (|really|definitely|still|do) (want|wish|need) (|you) to, let's, lets, let us, i'll, i will,
        (i'd|i would|we'd|we would) (|really|definitely|still) (like|love) (|you) to,
        (i'm|i am|we're|we are) (ready|happy|glad|willing|good) to, (i'm|i am) sure i want to,
        (i've|i have) decided to, (you|we) (can|may), feel free to, i (authorize|authorise) you to,
        (it's|it is|) time to, (i'd|i would) be (happy|glad) to,
        (it's|it is) (ok|okay|fine) to, you have my (approval|confirmation|permission|consent) to
    """,
    Role.WANT: "(i|we) (|do|still) (want|need), (i'd|i would|we'd) like, have, get, take",
    Role.SPEAKER: "(i|we) (|do|hereby|fully|can)",
    Role.GO: f"""
        go (|right) ahead, proceed, continue, go on, carry on, (go|move) forward, move ahead, go through,
        go for it, do (it|so|that|this), please do (|it|so|that|this),
        make it (so|happen|official|final), get moving,
        get (it|this|that|everything) {_DONE}, get (it|this|that) (over with|underway|moving|going),
        get on with it, get to it, get going,
        push (it|this|that) through, lock (it|this|that) in, wrap (it|this) up, take (|immediate) action,
        take care of (it|this|that), go with (it|that|this), press on
    """,
    Role.CONFIRM: "confirm (|it|this)",
    Role.AGREE: "agree, accept, approve, consent, authorize, authorise",
    Role.CONTENT_WITH: """
        (i'm|i am|we're|we are) (fine|happy|ok|okay|satisfied|comfortable) with,
        (i|we) understand
    """,
    Role.PERFORM: """
        process, processing, make, making, do, complete, completing, finalize, finalise, finalizing, finish,
        submit, apply, execute, perform, initiate, start, handle, arrange, carry out, put through, implement
    """,
    Role.USE: "use, using, via",
    Role.THE: "the, this, that, these, those, my, our, the (above|proposed|requested)",
    Role.A: "a, an",
    Role.IT: f"""
        the (task|job) (|at hand), the (necessary|next|remaining) steps, (|the) confirmation,
        it, this, that, everything, (this|that) one, (this|that|these|those) (|proposed) {_PROPOSAL},
        (the|this|that|immediate|) action, (the|this|that) (process|operation|matter|issue),
        the (above|plan|next step)
    """,
    Role.THAT: "that",
    Role.COURTESY: f"""
        {_YOUR} {_HELP}, (helping|assisting) (|me) (|out), checking, confirming, clarifying, explaining,
        understanding, asking, letting me know, being so helpful, (handling|arranging) (it|this|that),
        taking care of (it|this|that), (sorting|working) (it|this|that) out,
        the (clarification|explanation|breakdown|confirmation)
    """,
    Role.FACTS: f"""
        (|all|all the|all of the|the updated) (details|information|info) (|above|provided|listed),
        (|the updated) (total|amount|price|cost|summary|terms|policy|conditions),
        (this|that|these|those) {_PROPOSAL}
    """,
    Role.IS_FINE: f"""
        (is|are|looks|look|sounds|sound|seems|seem|will be|would be) {_VERY} {_GOOD} {_TO_ME},
        (works|work|will work|would work) (|fine|well|perfectly) (|for me)
    """,
    Role.BECAUSE: """
        (because|since|as) (|i|it's|it is|it was|they are), because of, due to,
        (|with|for) (the|my|) reason (|is|being|of), the reason for (this|that|it) is
    """,
    Role.OF: "of",
    Role.FOR: "for, in, on, at, as, ending (in|with)",
    Role.WITH: "with",
    Role.TO: "to, into, onto, back to",
    Role.FROM: "from",
}
SMILES = (":)", ":-)", ":D")

# What stands for the object of an action with one part, exactly two, or several.
ONE = "it, this, that, (this|that) one"
BOTH = "both (|of them)"
SEVERAL = "them (|all), these, those, all (|of them), everything"
POINTING = "(the|this|that|these|those|my) (|proposed|requested)"
THE_RIGHT = "(that's|that is|this is) the (right|correct|only)"
THE_RIGHT_ONES = "(those|these) are (the right|the correct|the only|all the)"
WAY_WORDS = "method, methods, option, arrangement, plan"
ID_WORDS = "id, number, with (|the) id"
# A cancellation or a return is also "the refund" where its question speaks of these and not of those.
MONEY_BACK = frozenset({"refund", "refunded", "credit", "credited", "back"})
MONEY_DUE = frozenset({"charge", "charged", "fee", "pay", "cost", "costs"})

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
    (minutes|hours|days|weeks|months|years), what, why, how, which, who, where, can, could,
    ?, 不, 吗, 是否, か
"""
