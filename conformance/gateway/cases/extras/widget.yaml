title: A widget is saved, and the answer names the file
requirements: [GW-19]
protocols: [v1]
needs: [widgets]
steps:
  - tape: widget
    expect: { calls: [], text: { $matches: '[/\\][^/\\]+\.(svg|html)', $lacks: "<svg" } }
