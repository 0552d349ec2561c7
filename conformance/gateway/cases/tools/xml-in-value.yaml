title: XML delimiters inside a value are data
requirements: [CC-23]
# A dialect of XML elements has no way to write this value.
needs: [tagged_calls]
steps:
  - ask: { tools: [write_file] }
    say: [{ name: write_file, arguments: { path: a.xml, content: "<a></parameter></invoke>]]>&amp;</a>" } }]
    expect: { calls: [{ arguments: { content: "<a></parameter></invoke>]]>&amp;</a>" } }] }
