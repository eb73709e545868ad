# An agent whose only neighbour is Postern:
#   AGENT_IMAGE=my-agent PROJECT=~/src/app docker compose run --rm agent claude
# Keep this folder out of PROJECT, or the agent could rewrite its own policy.
name: postern

services:
  postern:
    image: ${POSTERN_IMAGE:-localhost/postern}
    build: {context: ../.., dockerfile: deploy/image/Containerfile}
    command:
      - serve
      - --policy=/etc/postern/postern.yaml
      - --listen=0.0.0.0:3128
      - --advertise=postern:3128
      - --admin=127.0.0.1:9090
      - --export=/postern
    # The real values, from your shell. Name each credential of the policy here.
    environment: [ANTHROPIC_API_KEY, GITHUB_TOKEN]
    volumes:
      # A folder, since a mounted file would not follow an editor that replaces it.
      - ./policy:/etc/postern:ro
      - state:/state
      - export:/postern
    networks: [inside, outside]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/readyz"]
      interval: 2s
    stop_grace_period: 35s
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges]
    sysctls: {net.ipv4.ip_forward: 0}

  agent:
    image: ${AGENT_IMAGE:-localhost/agent}
    user: ${AGENT_USER:-1000:1000}
    entrypoint: [sh, -c, '. /postern/env && exec "$$@"', agent]
    command: [sh]
    working_dir: /project
    volumes:
      # At the same path as above, which the variables name.
      - export:/postern:ro
      - ${PROJECT:-./project}:/project
    networks: [inside]
    depends_on:
      postern: {condition: service_healthy}
    cap_drop: [ALL]
    security_opt: [no-new-privileges]

networks:
  inside:
    internal: true
    # Otherwise the host has an address here, and the agent reaches whatever listens on it. Podman lacks this option.
    driver_opts: {com.docker.network.bridge.inhibit_ipv4: "true"}
  outside:

volumes:
  state:
  export:
