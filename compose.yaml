# docs/install.md shows how to write the two variables to .env.
services:
  errand:
    build: .
    ports: ["127.0.0.1:7340:7340"]
    environment:
      ERRAND_DATABASE: postgres://errand:${POSTGRES_PASSWORD:?}@postgres/errand
      ERRAND_MASTER_KEY: ${ERRAND_MASTER_KEY:?}
      ERRAND_PUBLIC_URL: ${ERRAND_PUBLIC_URL:-http://127.0.0.1:7340}
    volumes: [errand:/data]
    cap_drop: [ALL]
    depends_on:
      postgres: {condition: service_healthy}
    stop_grace_period: 16m # only a long call uses it
    restart: unless-stopped

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: errand
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, errand]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  errand:
  postgres:
