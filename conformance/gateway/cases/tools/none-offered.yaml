title: With no tools on offer, call markup is plain text
requirements: [CC-22]
needs: [tagged_calls]
steps:
  - say: ['${open}{"name":"list_tables","arguments":{}}${close}']
    expect: { text: '${open}{"name":"list_tables","arguments":{}}${close}', calls: [] }
