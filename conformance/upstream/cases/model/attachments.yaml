title: A long attachment is read as far as the profile says
requirements: [UP-16]
run: { flow: attachments }
