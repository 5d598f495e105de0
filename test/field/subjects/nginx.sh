#!/bin/sh
# nginx as a streaming proxy. Its files go to the sweep's scratch folder, which is removed afterwards.
folder=$(mktemp -d "${SOAK_SCRATCH:-/tmp}/nginx.XXXXXX")
cat > "$folder/nginx.conf" <<CONF
daemon off; master_process off; pid $folder/pid; error_log stderr;
events {}
http {
  access_log off;
  client_body_temp_path $folder; proxy_temp_path $folder; fastcgi_temp_path $folder; uwsgi_temp_path $folder; scgi_temp_path $folder;
  server {
    listen 127.0.0.1:$PORT;
    location / { proxy_pass $UPSTREAM; proxy_http_version 1.1; proxy_buffering off; proxy_request_buffering off; }
  }
}
CONF
exec nginx -e stderr -c "$folder/nginx.conf"
