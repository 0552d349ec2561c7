title: Chinese text and emoji arrive as they were written
requirements: [CC-6]
steps:
  - tape: unicode
    expect: { text: { $contains: [你好, 世界, 🐇] } }
