title: The longest prompt that the gateway sends is answered on both protocols
requirements: [UP-15]
run: { flow: length }
