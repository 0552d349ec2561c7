title: Models have a display name and an access type
requirements: [UP-3]
run: { flow: catalogue }
expect:
  - route: catalogue
    fields:
      /models/0/display_name: string
      /models/0/model_access_type: string
      /models/0/supports_images: boolean
