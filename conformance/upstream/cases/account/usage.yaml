title: Usage is a percentage in a string
requirements: [UP-6]
run: { flow: quota }
expect:
  - route: usage
    body: { usage_percentage: { $type: string }, member_level: { $type: string } }
