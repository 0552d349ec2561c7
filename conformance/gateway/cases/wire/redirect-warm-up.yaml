title: A redirect of the optional warm-up request does no harm
requirements: [TB-29]
queue:
  - routes: [legacy-warm-up]
    tapes: [redirect-same-origin, redirect-same-origin, redirect-same-origin]
steps:
  - expect: { submits: 1 }
  - expect: { submits: 1 }
  - expect: { submits: 1 }
  - expect: { submits: 1 }
