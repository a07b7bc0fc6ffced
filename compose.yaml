# Two nodes on PostgreSQL and S3. docs/server.md says how to start it.
x-keys: &keys
  AWS_ACCESS_KEY_ID: archmax
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?set it to a random text}

x-node: &node
  build: .
  restart: unless-stopped
  stop_grace_period: 30s
  environment:
    <<: *keys
    ARCHMAX_MASTER_KEY: ${ARCHMAX_MASTER_KEY:?set it to at least 32 random characters}
    ARCHMAX_DATABASE: postgres://archmax@postgres/archmax?sslmode=disable
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a random text}
    ARCHMAX_BLOBS: s3://archmax?endpoint=http://s3:8333
  depends_on:
    postgres: { condition: service_healthy }
    bucket: { condition: service_completed_successfully }

services:
  node-1:
    <<: *node
    ports: ["127.0.0.1:8080:8080"]
  node-2:
    <<: *node
    ports: ["127.0.0.1:8081:8080"]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: archmax
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck: { test: [CMD, pg_isready, -h, 127.0.0.1, -U, archmax], interval: 2s, retries: 30 }

  s3:
    image: &seaweedfs chrislusf/seaweedfs:4.18
    restart: unless-stopped
    command: server -s3 -ip=s3 -master.telemetry=false
    environment: *keys
    volumes: ["s3:/data"]
  bucket:
    image: *seaweedfs
    entrypoint: [sh, -c, "echo 's3.bucket.create -name archmax' | weed shell -master=s3:9333 || true"]
    depends_on: [s3]

volumes:
  postgres:
  s3:
