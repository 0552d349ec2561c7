title: Usage is a percentage in a string
requirements: [UP-6]
run: { flow: quota }
expect:
  - route: usage
    fields: { /usage_percentage: string, /member_level: string }
