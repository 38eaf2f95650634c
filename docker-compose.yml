# cp .env.example .env, fill in the secrets, then: docker compose up --build --detach
name: graphsvc

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

x-graphsvc: &graphsvc
  <<: *service
  build: .
  init: true
  cap_drop: [ALL]
  depends_on:
    neo4j: { condition: service_healthy }
    redis: { condition: service_healthy }

x-settings: &settings
  GRAPHSVC_DB: bolt://neo4j:7687
  GRAPHSVC_BROKER: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
  GRAPHSVC_PART_POSTS: ${GRAPHSVC_PART_POSTS:-125000}
  NEO4J_USERNAME: neo4j
  NEO4J_PASSWORD: ${NEO4J_PASSWORD:?set it in .env}

x-check: &check
  interval: 30s
  timeout: 20s
  retries: 3
  start_period: 120s

services:
  neo4j:
    <<: *service
    image: neo4j:2026.08.1-community
    user: neo4j
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?set it in .env}
      NEO4J_server_memory_heap_max__size: ${NEO4J_MEMORY:-2g}
      NEO4J_server_memory_pagecache_size: ${NEO4J_MEMORY:-2g}
      NEO4J_server_http_enabled: "false"
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_server_bolt_telemetry_enabled: "false"
      NEO4J_server_fleet__discovery_enabled: "false"
      NEO4J_dbms_fleet__manager_enabled: "false"
      NEO4J_db_tx__log_rotation_retention__policy: "false"
      # Limits on users' Cypher, beside the API's own.
      NEO4J_db_memory_transaction_max: 512m
      NEO4J_dbms_security_allow__csv__import__from__file__urls: "false"
      NEO4J_internal_dbms_cypher__ip__blocklist: 0.0.0.0/0,::/0
    ports: ["127.0.0.1:${NEO4J_PORT:-7687}:7687"]
    volumes: ["neo4j:/data"]
    stop_grace_period: 60s
    healthcheck:
      <<: *check
      test: [CMD-SHELL, 'NEO4J_USERNAME=neo4j NEO4J_PASSWORD="$${NEO4J_AUTH#neo4j/}" cypher-shell "RETURN 1"']

  redis:
    <<: *service
    image: redis:7-alpine
    user: redis
    cap_drop: [ALL]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    # The password goes in on standard input, to stay out of the process list.
    command:
      - sh
      - -c
      - |
        exec redis-server - --port 6379 --appendonly yes --appendfsync always --maxmemory-policy noeviction <<END
        requirepass "$$REDISCLI_AUTH"
        END
    volumes: ["redis:/data"]
    healthcheck:
      <<: *check
      test: [CMD-SHELL, "redis-cli -p 6379 ping | grep -q PONG"]

  api:
    <<: *graphsvc
    command: [graphsvc, serve, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *settings
      GRAPHSVC_TOKEN: ${GRAPHSVC_TOKEN:?set it in .env}
      GRAPHSVC_READ_TOKEN: ${GRAPHSVC_READ_TOKEN:-}
    ports: ["127.0.0.1:${GRAPHSVC_PORT:-8000}:8000"]
    volumes: ["uploads:/data"]
    healthcheck:
      <<: *check
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]

  worker:
    <<: *graphsvc
    command: [graphsvc, worker, --concurrency, "1"]
    environment: *settings
    deploy:
      replicas: ${WORKERS:-2}
    stop_grace_period: 60s
    healthcheck:
      <<: *check
      test: [CMD, graphsvc, worker, --check]

  beat:
    <<: *graphsvc
    command: [graphsvc, beat]
    environment:
      <<: *settings
      GRAPHSVC_SCHEDULE: ${GRAPHSVC_SCHEDULE-15m}
      GRAPHSVC_CONTAGION_SCHEDULE: ${GRAPHSVC_CONTAGION_SCHEDULE-0 3 * * *}
    healthcheck:
      <<: *check
      test: [CMD, graphsvc, beat, --check]

volumes:
  neo4j:
  redis:
  uploads:
