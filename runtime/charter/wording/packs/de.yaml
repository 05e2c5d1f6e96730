# How German is read. en.yaml explains each entry.
words:
  stop: >-
    der, die, das, den, dem, des, ein, eine, einen, einem, einer, eines, ich, mich, mir, mein, meine, meinen,
    meinem, meiner, wir, uns, unser, unsere, du, dir, sie, ihnen, ihr, ihre, er, es, dies, diese, dieser, dieses,
    diesen, ist, sind, bin, war, sein, habe, hat, haben, hatte, wird, werden, wurde, kann, können, könnte,
    könnten, möchte, will, soll, muss, und, oder, aber, wenn, dass, weil, als, wie, was, wer, wo, wann, warum,
    welche, von, vom, zu, zum, zur, in, im, an, am, auf, aus, bei, für, mit, nach, über, um, bitte, danke, hallo,
    gern, gerne, auch, noch, schon, sehr, mal, doch, so
  common: >-
    nicht, nein, kein, keine, ohne, ja, guten, brauche, hilfe, helfen, heiße, lautet, name, alle, alles, nur,
    jetzt, heute, morgen, machen, sprechen, ändern, stornieren, zurück, wissen, gibt, viel, vielen, dank, gut,
    richtig, genau, stimmt, leider, lieber, etwas, jemand, jemandem, menschen, bestellung, darf
  in_names: von, der, den, am, im, zum, zur
  name_follows: mein name ist, ich heiße, ich heisse, herr
  name_may_follow: ich bin, hier ist, hier spricht, frau, mein mann, mein sohn, meine tochter, grüße
  name_may_precede: hier
  ordinal: ten, te, ter
  date_link: den, dem, der, des, am
  range: bis, bis zum, oder, und
  today: heute morgen
  day_after_tomorrow: uebermorgen
  not_a_day: guten morgen, am morgen, jeden morgen, am frühen morgen
  this_week: dieser woche
  next_week: nächster woche, nächsten woche, kommende woche, kommender woche
  last_week: letzter woche, letzten woche
  this_month: dieses monats, diesen monats
  next_month: nächsten monats, kommenden monats
  last_month: letzten monats
  days: tagen
  weeks: wochen
  one: einem, einer
  from_now_before: in
  ago_before: vor
  this: diesen, diesem
  last: letzten, vergangenen
  at: um, gegen
  oclock: uhr, h
  morning: morgens, früh, vormittags, vormittag, am vormittag, am morgen
  afternoon: mittags, nachmittags, nachmittag, am nachmittag, abends, abend, am abend
  night: nachts, nacht, in der nacht
  noon: mittag
  midnight: mitternacht
not_a_number: '(?<!nur )\bein(?:e[mnrs]?)?\b(?= (?!uhr|million)\w|[.,!?])'
day_alone: '\b(?:am|den|vom|zum) (?P<day>\d\d?)\.(?= ?(?:$|[^\w ]|(?:um|bis|und|oder|bitte)\b))'
clock:
  "halb HOUR": -30
  "viertel nach HOUR": 15
  "viertel vor HOUR": -15
  "MINUTE (?:minuten )?nach HOUR(?: uhr)?": 0
  "MINUTE (?:minuten )?vor HOUR(?: uhr)?": -1
  "(?P<digital>HOUR ?(?:uhr |h)MINUTE)": 0

not_a_name: '\w*ge\w{2,}(?:t|en)|\w{3,}(?:lich|ig|iert)|(?:un)?(?:zufrieden|sicher)|krank|froh|sauer|enttäuscht|verärgert'
