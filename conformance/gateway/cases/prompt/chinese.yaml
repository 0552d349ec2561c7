title: A message of 8,000 Chinese characters is within the limit, and arrives whole
requirements: [TB-16, TB-18]
stream: false
steps:
  - ask: { user: "开头${repeat 8000 雨}结尾" }
    expect: { prompt: { $conveys: "开头${repeat 8000 雨}结尾" } }
