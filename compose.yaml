# Carsite on PostgreSQL and Redis, with a worker for each queue. See docs/deploying.md.
x-carsite: &carsite
  build: .
  init: true
  restart: unless-stopped
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_started }
  environment:
    CARSITE_DATABASE_URL: postgres://carsite:${POSTGRES_PASSWORD:?set it in .env}@postgres/carsite
    CARSITE_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis/0
    CARSITE_PUBLIC_URL: ${CARSITE_PUBLIC_URL:-}
    CARSITE_TRUSTED_PROXY: "*" # Docker hides the proxy's address; only this host reaches the port
    CARSITE_SECRET_KEY: ${CARSITE_SECRET_KEY:-}
    CARSITE_S3_URL: ${CARSITE_S3_URL:-}
    CARSITE_S3_REGION: ${CARSITE_S3_REGION:-}
    CARSITE_S3_ACCESS_KEY: ${CARSITE_S3_ACCESS_KEY:-}
    CARSITE_S3_SECRET_KEY: ${CARSITE_S3_SECRET_KEY:-}
  volumes: ["data:/data", "cache:/cache"]

services:
  web:
    <<: *carsite
    command: [serve, --host, 0.0.0.0, --no-workers]
    ports: ["127.0.0.1:8000:8000"]
  builds:
    <<: *carsite
    command: [worker, --queues, builds]
  batch:
    <<: *carsite
    command: [worker, --queues, batch]
  interactive:
    <<: *carsite
    command: [worker, --queues, interactive]

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: carsite
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, carsite]
      interval: 5s
      retries: 12
    volumes: ["postgres:/var/lib/postgresql/data"]
  redis:
    image: redis:7
    restart: unless-stopped
    # It saves nothing: the sweeper sends lost messages again.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]

volumes:
  cache:
  data:
  postgres:
