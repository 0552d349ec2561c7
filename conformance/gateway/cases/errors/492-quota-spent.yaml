title: A 492 with the quota at 100% is insufficient_quota
requirements: [TB-30]
queue: [{ routes: [usage], tapes: [usage-spent] }]
steps:
  - tape: error-492
    expect: { error: { code: insufficient_quota }, retried: false, submits: 1, hits: { usage: 1 } }
