title: A dd secret keeps its prefix in the capability
requirements: [WP-2]
given: [padded-secret]
steps: [session]
