x-password: &password "${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env, as docs/deployment.md shows}"

services:
  bot:
    build: .
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    env_file: .env
    environment:
      # Apart from the URI, the password may hold any character.
      POSTGRES_URI: postgresql://threadcrew@postgres/threadcrew
      PGPASSWORD: *password
      THREADCREW_HOME: /data
      THREADCREW_SOULS: /home/crew/souls
      THREADCREW_CHANNELS: /home/crew/channels
      PORT: "8080"
    volumes:
      - data:/data
      - ./souls:/home/crew/souls:ro
      - ./channels:/home/crew/channels:ro
    extra_hosts:
      - host.docker.internal:host-gateway
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/healthz')"]
      start_period: 60s
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: threadcrew
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=threadcrew]
      interval: 5s
      retries: 20

volumes:
  data:
  postgres:
