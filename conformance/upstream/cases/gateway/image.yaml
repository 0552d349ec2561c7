title: The gateway answers a prompt with an image
requirements: [UP-14]
run:
  gateway: { protocol: v3, with: image }
