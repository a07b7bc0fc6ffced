package testenv

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// The keys and the only bucket of the S3 server.
const (
	S3KeyID  = "archmax-tests"
	S3Secret = "s3cr3t-of-the-bucket"
	S3Bucket = "archmax"
)

var s3 struct {
	service
	once sync.Once
	host string
	err  error
}

// S3 gives the endpoint of a SeaweedFS server that the first call starts, and an unused prefix.
func S3(t testing.TB) (endpoint, prefix string) {
	t.Helper()
	weed := Program(t, "weed", "conda install -c conda-forge seaweedfs, or brew install seaweedfs")
	s3.once.Do(func() { s3.err = startS3(weed, func() string { return FreePort(t) }) })
	if s3.err != nil {
		t.Fatal(s3.err)
	}
	return "http://" + s3.host, strings.ToLower(rand.Text())
}

func startS3(weed string, freePort func() string) (err error) {
	if s3.dir, err = os.MkdirTemp("", "archmax-s3"); err != nil {
		return err
	}
	identities := fmt.Sprintf(`{"identities": [{"name": "tests", "credentials": [{"accessKey": %q, "secretKey": %q}], "actions": ["Admin", "Read", "Write", "List"]}]}`, S3KeyID, S3Secret)
	if err := os.WriteFile(filepath.Join(s3.dir, "s3.json"), []byte(identities), 0o600); err != nil {
		return err
	}
	command := []string{
		weed, "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.electionTimeout=300ms", "-master.heartbeatInterval=100ms",
		"-master.volumeSizeLimitMB=1024", "-volume.max=64", "-volume.minFreeSpace=0", "-s3", "-s3.config=s3.json", "-s3.port.iceberg=0",
		"-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock",
	}
	for _, part := range []string{"master", "volume", "filer", "s3"} {
		port := freePort()
		command, s3.host = append(command, "-"+part+".port="+port, "-"+part+".port.grpc="+freePort()), "127.0.0.1:"+port
	}
	client, err := minio.New(s3.host, &minio.Options{Creds: credentials.NewStaticV4(S3KeyID, S3Secret, ""), MaxRetries: 1})
	if err != nil {
		return err
	}
	return s3.start("KILL", command, func() error {
		ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
		defer cancel()
		_ = client.MakeBucket(ctx, S3Bucket, minio.MakeBucketOptions{}) // an earlier attempt may have
		_, err := client.PutObject(ctx, S3Bucket, "ready", strings.NewReader("yes"), 3, minio.PutObjectOptions{})
		return err
	})
}
