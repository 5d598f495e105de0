#!/bin/sh
# haproxy as a streaming proxy. Its file goes to the sweep's scratch folder, which is removed afterwards.
config=$(mktemp "${SOAK_SCRATCH:-/tmp}/haproxy.XXXXXX")
cat > "$config" <<CONF
global
  nbthread 1
  maxconn 100
defaults
  mode http
  option abortonclose
  timeout connect 5s
  timeout client 60s
  timeout server 60s
listen proxy
  bind 127.0.0.1:$PORT
  server upstream ${UPSTREAM#http://}
CONF
exec haproxy -db -f "$config"
