title: A 492 with the quota at 0.00% is a rate limit
requirements: [TB-30]
queue: [{ routes: [usage], tapes: [usage-zero] }]
steps:
  - tape: error-492
    expect: { status: 429, retried: true, submits: 1, hits: { usage: 1 } }
