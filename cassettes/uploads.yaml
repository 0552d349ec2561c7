tabtape: 1
title: The three steps of a document's upload, and the two in which an image's differs
provenance:
  reconstructed:
    source: github.com/Tin-fung/tabb2, github.com/xianshengl487-star/dsh-connect-tabbit, github.com/luseabook/tabbit-protocol-pool
    guessed: ['POST /api/v0/cos/complete-upload']
exchanges:
  - request:
      method: POST
      url: https://web.tabbit.ai/proxy/v0/cos/presigned-upload-url
      headers:
        content-type: 'application/json'
      body: '{"file_category":"document","original_filename":"notes.txt","content_type":"text/plain","file_size":20}'
    response:
      status: 200
      headers:
        content-type: 'application/json'
      body: '{"url":"https://bucket.example/put/f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1?q-signature=xxxxxxxx1","file_id":"f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1","download_url":"https://bucket.example/get/f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1"}'
      end: finished
  - request:
      method: PUT
      url: https://bucket.example/put/f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1?q-signature=xxxxxxxx1
      headers:
        content-type: 'text/plain'
      body: 'Nothing to see here.'
    response:
      status: 200
      end: finished
  - request:
      method: POST
      url: https://web.tabbit.ai/api/v0/cos/complete-upload
      headers:
        content-type: 'application/json'
      body: '{"file_id":"f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1","session_id":"11111111-1111-4111-8111-111111111111"}'
    response:
      status: 200
      headers:
        content-type: 'application/json'
      body: '{}'
      end: finished
  - request:
      method: POST
      url: https://web.tabbit.ai/proxy/v0/cos/presigned-upload-url
      headers:
        content-type: 'application/json'
      body: '{"file_category":"image","original_filename":"dot.png","content_type":"image/png","file_size":70,"need_download_url":true,"download_expires_in":1728000}'
    response:
      status: 200
      headers:
        content-type: 'application/json'
      body: '{"url":"https://bucket.example/put/f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1?q-signature=xxxxxxxx1","file_id":"f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1","download_url":"https://bucket.example/get/f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1"}'
      end: finished
  - request:
      method: PUT
      url: https://bucket.example/put/f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1?q-signature=xxxxxxxx1
      headers:
        content-type: 'image/png'
      body_base64: iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==
    response:
      status: 200
      end: finished
