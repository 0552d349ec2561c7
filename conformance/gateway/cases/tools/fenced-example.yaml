title: A whole call in a fenced example is text
requirements: [CC-22.1]
needs: [tagged_calls]
splits: [character]
steps:
  - ask: { tools: [list_tables] }
    say: ["Like so:\n```\n", '${open}{"name":"list_tables","arguments":{}}${close}', "\n```\nThat is all."]
    expect: { text: { $in_order: [Like so, "${open}", list_tables, "${close}", That is all.] }, calls: [] }
