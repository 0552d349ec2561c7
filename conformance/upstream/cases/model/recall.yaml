title: A session takes further turns, and recalls as much as the profile says
requirements: [UP-16]
run: { flow: recall }
