title: The error for a 492 under status 429 names the code, in either language
requirements: [TB-28]
stream: false
steps:
  - tape: error-492
    expect: { outcome: error, raw: { $matches: '\b492\b' } }
  - tape: error-492-zh
    expect: { outcome: error, raw: { $matches: '\b492\b' } }
