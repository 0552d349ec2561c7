title: A plain answer arrives whole, however upstream cuts it into chunks
requirements: [TB-22, CC-21]
splits: [whole]
steps:
  - expect: { text: { $counts_to: 30 }, finish: stop, calls: [] }
