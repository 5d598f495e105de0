// An `import` of node:http reads all its getters, which loads Node's WebSocket client: 20 ms of every start.
export const http = process.getBuiltinModule('node:http');
