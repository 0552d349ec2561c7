title: No redirect is followed on a panel route, even to the same origin
requirements: [TB-15]
protocols: [v1]
queue: [{ routes: [panel-session], tapes: [redirect-same-origin] }]
steps:
  - expect: { hits: { panel-session: { $any: [null, 1] } }, outcome: { $any: [answer, error] } }
