# How French is read. en.yaml explains each entry.
words:
  stop: >-
    le, la, les, un, une, des, du, de, au, aux, je, me, moi, mon, ma, mes, nous, notre, nos, tu, te, vous, votre,
    vos, il, elle, ils, elles, on, se, sa, ses, leur, ce, cet, cette, ces, ça, cela, est, sont, suis, était, être,
    ai, a, avez, ont, avoir, et, ou, mais, si, que, qui, quoi, quel, quelle, quand, comment, pourquoi, parce, en,
    dans, sur, pour, par, avec, chez, y, ne, plaît, merci, bonjour, bonsoir, veux, voudrais, aimerais, souhaite,
    peux, peut, pouvez, pourriez, très, aussi
  common: >-
    j, qu, c, non, pas, sans, oui, besoin, aide, aider, appelle, nom, adresse, combien, tout, tous, autre, plus,
    maintenant, aujourd, demain, faire, parler, changer, modifier, annuler, savoir, bien, accord, rien, plutôt,
    beaucoup, quelqu, personne, salut, voici, commande
  in_names: le, la, les, de, du, des
  name_follows: je m'appelle, mon nom est, mme
  name_may_follow: je suis, ici, monsieur, madame, mon mari, ma femme, mon fils, ma fille, cordialement
  ordinal: er, e, eme
  date_link: de, du, le, de la
  range: au, à, jusqu'au, ou, et
  day_before_yesterday: avant-hier, avant hier
  today: aujourd'hui, ce matin, ce soir, cet après-midi
  day_after_tomorrow: après-demain, après demain
  next_week: semaine prochaine
  last_week: semaine dernière
  this_month: ce mois
  next_month: mois prochain
  last_month: mois dernier
  days: jours
  weeks: semaines
  one: un, une
  from_now_before: dans
  ago_before: il y a
  this: ce
  last: dernier
  at: à, vers
  oclock: h
  morning: du matin, matin
  afternoon: de l'après-midi, après-midi, du soir, soir
  night: de la nuit, nuit
  noon: midi
  midnight: minuit
not_a_number: '(?<!te et )(?<!gt et )\bune?(?= (?!million|heure|seule?\b)\w)'
day_alone: '\b(?:le|du|au) (?P<day>\d\d?)(?:er)?(?= ?(?:$|[^\w ](?!\d)|(?:a|au|et|ou|pour|vers)\b))'
clock:
  "(?P<digital>HOUR ?h(?:eures?)?) et demie": 30
  "(?P<digital>HOUR ?h(?:eures?)?) et quart": 15
  "(?P<digital>HOUR ?h(?:eures?)?) moins le quart": -15
  "(?P<digital>HOUR ?h(?:eures?)?) moins MINUTE": -1
  "(?P<digital>HOUR ?h(?:eures?)? ?MINUTE)": 0
  "(?<!dans )(?<!y a )(?<!depuis )(?<!pendant )(?P<digital>HOUR heures?)": 0
  "midi et demie?": 750

not_a_name: '\w{3,}ée?|(?:mé)?contente?|cliente?|déçue?|malade|sûre?'
