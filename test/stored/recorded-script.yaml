protocol: http1
routes:
  - match:
      method: POST
      path: /chat
      body: { stream: true }
    preset: sse
    steps:
      - head:
          headers:
            content-type: text/event-stream
      - send: { text: Hel }
      - send: { event: last, data: { text: lo } }
      - send: "[DONE]"
  - match: POST /chat
    steps:
      - head:
          headers:
            content-type: application/json
      - send: { text: Hello }
  - match: GET /limit
    steps:
      - head:
          status: 429
          headers:
            retry-after: "3"
            content-type: application/json
      - send: { error: slow down }
  - match: GET /logo
    steps:
      - head:
          headers:
            content-type: application/octet-stream
      - send: { $base64: AP8B/g== }
  - match: GET /cut
    optional: true
    steps:
      - head:
          headers:
            content-type: application/x-ndjson
      - send: "{\"n\":1}\n"
      - close
  - match: GET /whoami
    steps:
      - head:
          headers:
            content-type: application/json
      - send: { key: "[hidden]" }
