# The tools that a case can offer by name.

- name: read_file
  description: Returns the text of one file.
  parameters:
    type: object
    properties: { path: { type: string } }
    required: [path]

- name: write_file
  description: Replaces the text of one file.
  parameters:
    type: object
    properties: { path: { type: string }, content: { type: string } }
    required: [path, content]

- name: list_tables
  description: Names the tables in the database.
  parameters: { type: object, properties: {} }

- name: schedule
  description: Books a meeting.
  parameters:
    type: object
    properties:
      days: { type: integer }
      urgent: { type: boolean }
      guests: { type: array, items: { type: string } }
      room: { type: [object, "null"] }
      note: { type: string }
