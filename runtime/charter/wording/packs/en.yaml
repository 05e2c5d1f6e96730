# How English is read. Month and weekday names, number words and most relative days come from libraries.

# Lists of phrases, separated by commas. A spec's `words` line adds to the list of that name.
words:
  # Words that carry no content, and so are not terms. Negations and sizes do not belong here.
  stop: >-
    a, an, the, i, me, my, mine, myself, we, us, our, you, your, he, him, his, she, her, it, its, they, them,
    their, this, that, these, those, there, here, am, is, are, was, were, be, been, being, do, does, did, have,
    has, had, will, would, shall, should, can, could, might, must, and, or, but, if, so, as, than, then, because,
    of, to, in, into, on, onto, at, by, for, from, with, about, what, which, who, when, where, why, how, please,
    thanks, thank, hi, hello, hey, like, want, just, also, too, very, really, some, any, one, ones, let
  # Further words that show a message to be in this language.
  common: >-
    not, yes, need, help, know, get, got, make, take, give, tell, think, sorry, good, morning, name, don, all,
    only, other, another, instead, still, back, now, new, right, correct, change, cancel, much, many, speak,
    return, order, book, exchange, refund
  # Stop words that also occur in names and addresses, and so show nothing.
  in_names: ""

  # What a person's name surely follows, may follow, and may precede.
  name_follows: my name is, my name's, surname is, i'm called, i am called, mr, mrs, ms, dr
  name_may_follow: >-
    i am, i'm, this is, name is, call me, regards, husband, wife, partner, son, daughter, mother, father,
    brother, sister, friend, neighbour, neighbor
  name_may_precede: here, speaking

  ordinal: st, nd, rd, th
  date_link: of, the, on, day of
  range: to, until, till, through, or, and
  day_before_yesterday: day before yesterday
  yesterday: last night
  today: tonight, this morning, this afternoon, this evening
  tomorrow: tmrw
  day_after_tomorrow: day after tomorrow
  # Phrases that hold one of those words and name no day.
  not_a_day: ""
  last_week: previous week
  this_week: current week
  next_week: following week
  last_month: previous month
  this_month: current month
  next_month: following month
  days: days
  weeks: weeks
  one: a
  # What stands before or after "3 days" to count forwards, or backwards.
  from_now_before: in
  from_now_after: from now, from today
  ago_before: ""
  ago_after: ago
  this: this
  last: last, this past
  # What may replace all but the last character of a weekday's name.
  weekday_prefix: ""

  at: at, around, by
  # What follows an hour on the 24-hour clock.
  oclock: ""
  morning: am, a.m., a.m, in the morning, morning, this morning, tomorrow morning
  afternoon: >-
    pm, p.m., p.m, in the afternoon, afternoon, this afternoon, tomorrow afternoon, noon, in the evening,
    evening, this evening, tomorrow evening
  night: at night, in the night, night, tonight, tomorrow night
  noon: noon, midday
  midnight: midnight

# A pattern for the number words that are not numbers: "the blue one".
not_a_number: '\b(?:the|this|that|which|another|no|each) one\b|\bone(?<=[a-z] one)(?<!ty one)(?<!and one)(?<!just one)(?<!only one)(?<!number one)(?<!option one)(?<!point one)(?<!past one)(?<! at one)(?<! to one)(?<!for one)(?= ?(?:$|[^\w -]|(?:is|was|that|with|in|from|for|and|or|please|instead|i|to)\b))'

# A pattern for a day of the month without its month, in folded text with numbers in digits.
day_alone: '\bthe (?P<day>\d\d?)(?:st|nd|rd|th)(?= ?(?:$|[^\w ]|(?:at|to|and|or|until|till|through|in|for|from|instead|please|if|is|works|would)\b))'

# Patterns for spoken times, with the minutes that they add to HOUR. With -1, MINUTE is counted backwards.
clock:
  "half past HOUR": 30
  "quarter (?:past|after) HOUR": 15
  "quarter to HOUR": -15
  "MINUTE (?:minutes )?past HOUR": 0
  "MINUTE minutes to HOUR": -1
  "HOUR o\\W?clock": 0

# A pattern for the words that follow "I am" and its like, and are no names.
not_a_name: '\w{3,}(?:ing|ful|able|ous|ally|tely)|\w{4,}(?<!m)ed|mrs?|ms|dr|(?:un)?(?:happy|sure|aware|clear|fair|well)|angry|upset|afraid|glad|fine|ok|okay|ready|done|late|away|abroad|home|out|over|ill|sick|stuck|lost|busy|tired|fed|going|urgent|wrong|bad|great|perfect|quite|already|always|never|almost|totally|currently|gave|bought|got|said|says|told|paid|sent|made|took|wants|needs|likes'
