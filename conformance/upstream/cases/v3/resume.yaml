title: A join by cursor gets the rest of the answer
requirements: [UP-9]
run: { flow: resume }
