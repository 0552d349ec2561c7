title: The relay sends 4 MiB, and then exactly what each WINDOW allows
requirements: [WP-90, WP-93, WP-148]
steps: [connect, open: 1, open: 2, exhaust-downlink-credit]
