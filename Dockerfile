FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /archmax ./cmd/archmax && mkdir /data

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /archmax /archmax
COPY --from=build --chown=65532:65532 /data /data
USER 65532:65532
ENV ARCHMAX_ADDR=:8080 ARCHMAX_DATA=/data XDG_CACHE_HOME=/data/cache
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["/archmax"]
CMD ["serve"]
