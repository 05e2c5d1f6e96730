# How Chinese is read. en.yaml explains each entry.
words:
  name_follows: 我叫, 我的名字是, 我的名字叫
  name_may_follow: 我是
  stop: >-
    的, 了, 吗, 呢, 吧, 啊, 和, 我, 你, 您, 请, 是, 把, 我的, 我们, 我想, 我要, 想要, 你好, 您好, 你们, 谢谢, 请问,
    帮我, 可以, 一下, 这个, 那个, 什么, 怎么
  common: >-
    不, 没, 有, 要, 想, 帮, 给, 在, 这, 那, 个, 们, 么, 什, 怎, 哪, 能, 可, 以, 好, 谢, 问, 对, 就, 都, 还, 也, 再, 到,
    取, 消, 退, 换, 改, 查, 订, 单, 买, 找, 转, 人, 多, 少, 几, 为, 需, 确, 认
  ordinal: 日, 号
  date_link: 的
  range: 到, 至, 或, 或者, 和
  day_before_yesterday: 前天
  yesterday: 昨晚
  today: 今晚, 今早, 今日
  tomorrow: 明晚, 明早, 明日
  day_after_tomorrow: 后天
  not_a_day: 大后天, 大前天
  last_week: 上, 上个
  this_week: 这, 这个, 本
  next_week: 下, 下个
  this_month: 这个月, 这月
  next_month: 下月
  last_month: 上月
  days: 天
  weeks: 周, 个星期, 星期
  from_now_after: 后, 以后, 之后
  ago_after: 前, 以前, 之前
  weekday_prefix: 周, 礼拜
  morning: 上午, 早上, 早晨, 凌晨, 今早, 明早
  afternoon: 下午, 傍晚, 中午
  night: 晚上, 夜里, 今晚, 明晚
  noon: 中午, 正午
  midnight: 午夜
not_a_number: '(?:周|星期|礼拜)[一二三四五六]|(?<![十第零])一(?:下|起|样|些|直|定|共|般|切|点[儿点])|十分(?!钟)(?<!点十分)(?<![二三四五]十分)|[统唯万]一|零[钱食件]'
day_alone: '(?<![\d第-])(?P<day>\d\d?)[日号](?![楼线门])'
clock:
  "HOUR ?点半": 30
  "HOUR ?点1刻": 15
  "HOUR ?点3刻": 45
  "HOUR ?[点时] ?MINUTE分?": 0
  "HOUR ?[点时]": 0

not_a_name: '会员\w?|客户\w?|顾客\w?'
