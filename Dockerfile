ARG BUILD_IMAGE=docker.io/library/node:24-slim
ARG RUNTIME_IMAGE=gcr.io/distroless/nodejs24-debian13:nonroot

# The bundle is plain JavaScript, so one native build serves amd64 and arm64.
FROM --platform=$BUILDPLATFORM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY scripts/build.js scripts/
COPY src src
RUN node scripts/build.js

FROM ${RUNTIME_IMAGE}
COPY --from=build /src/dist /app
COPY LICENSE /app/
# The base image starts in a home directory that only its own user may enter.
WORKDIR /
# The user that Crossplane runs functions as.
USER 2000:2000
EXPOSE 9443 8080
# Node 24 would otherwise let its young generation grow past 100 MB, to no gain.
ENTRYPOINT ["/nodejs/bin/node", "--max-semi-space-size=8", "/app/function-servicegrant.js"]
