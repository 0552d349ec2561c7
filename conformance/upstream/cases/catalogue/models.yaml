title: Models have a display name and an access type
requirements: [UP-3]
run: { flow: catalogue }
expect:
  - route: catalogue
    body:
      models:
        $first:
          display_name: { $type: string }
          model_access_type: { $type: string }
          supports_images: { $type: boolean }
