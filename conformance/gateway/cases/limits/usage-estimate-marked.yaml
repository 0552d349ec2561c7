title: Usage that Tabbit did not report is marked as an estimate
requirements: [TB-33]
needs: [usage]
stream: false
steps:
  - expect: { raw: { $matches: "(?i)estimat" } }
