title: Characters of two, three and four bytes survive a read that ends inside them
requirements: [CC-6]
splits: [byte]
steps:
  - say: ["é雨🐇"]
    expect: { text: "é雨🐇" }
