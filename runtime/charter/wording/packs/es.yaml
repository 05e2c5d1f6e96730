# How Spanish is read. en.yaml explains each entry.
words:
  stop: >-
    el, la, los, las, un, una, unos, unas, lo, le, les, yo, me, mi, mis, tú, te, tus, usted, ustedes, su, sus,
    se, nos, nuestro, nuestra, este, esta, esto, estos, estas, ese, esa, eso, es, son, soy, era, fue, ser, estoy,
    están, estar, he, ha, han, hay, tengo, tiene, y, e, o, u, pero, si, que, como, porque, de, del, a, al, en,
    con, por, para, sobre, desde, cuál, cuándo, dónde, quién, favor, gracias, hola, quiero, quisiera, gustaría,
    puedo, puede, puedes, podría, muy, también, ya
  common: >-
    ¿, ¡, no, sin, necesito, ayuda, buenos, buenas, días, tardes, llamo, nombre, correo, cuánto, todo, todos, otro,
    otra, más, ahora, hoy, mañana, hacer, hablar, cambiar, cancelar, devolver, saber, bien, vale, claro, nada,
    algo, aquí, mejor, muchas, persona, alguien, correcto, adelante, hasta, pedido
  in_names: el, la, los, las, de, del, y
  name_follows: me llamo, mi nombre es, mi apellido es, sr, sra
  name_may_follow: soy, habla, señor, señora, mi marido, mi esposa, mi hijo, mi hija, saludos
  ordinal: o, ro, ero
  date_link: de, del, el, de la, día
  range: al, a, hasta, o, y
  day_before_yesterday: anteayer, antes de ayer
  yesterday: anoche
  today: esta mañana, esta tarde, esta noche
  day_after_tomorrow: pasado mañana
  not_a_day: por la mañana, de la mañana, en la mañana
  next_week: próxima semana, semana próxima, semana que viene
  last_week: semana pasada
  next_month: próximo mes, mes próximo, mes que viene
  last_month: mes pasado
  days: días
  weeks: semanas
  one: un, una
  from_now_before: en, dentro de
  ago_before: hace
  this: este
  last: pasado
  at: a las, a la, sobre las, para las
  oclock: h
  morning: am, a.m., a. m., de la mañana, por la mañana, de la madrugada
  afternoon: pm, p.m., p. m., de la tarde, por la tarde, esta tarde, del mediodía
  night: de la noche, por la noche, esta noche
  noon: mediodía
  midnight: medianoche
not_a_number: '(?<!ta y )(?<!la )(?<!solo )\buna?(?= (?!mil|sol[oa]\b)\w)'
day_alone: '\b(?:el|del|al|dia) (?P<day>\d\d?)(?= ?(?:$|[^\w ](?!\d)|(?:a|al|y|o|hasta|por|para)\b))'
clock:
  "(?:a las? )?HOUR y media": 30
  "(?:a las? )?HOUR y (?:cuarto|4o)": 15
  "(?:a las? )?HOUR menos (?:cuarto|4o)": -15
  "HOUR menos MINUTE": -1
  "las? HOUR y MINUTE": 0
  "HOUR en punto": 0
  "las HOUR horas": 0
  "(?P<digital>HOUR ?h ?MINUTE)": 0

not_a_name: 'cliente|clienta|soci[oa]|nuev[oa]'
