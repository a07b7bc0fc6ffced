package anthropic

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/minio/minio-go/v7/pkg/signer"

	"github.com/archmax/archmax/internal/runtime/model/transport"
)

// An awsScope is what a signature is valid for.
type awsScope struct{ service, region string }

// bedrockScope reads hosts such as bedrock-runtime.eu-west-1.amazonaws.com, which a VPC endpoint's
// name may precede, and bedrock-mantle.eu-west-1.api.aws. It is nil for any other host.
func bedrockScope(host string) *awsScope {
	if !strings.HasSuffix(host, ".amazonaws.com") && !strings.HasSuffix(host, ".api.aws") {
		return nil
	}
	labels := strings.Split(host, ".")
	for i, label := range labels {
		switch strings.TrimSuffix(label, "-fips") {
		case "bedrock-runtime":
			return &awsScope{"bedrock", labels[i+1]}
		case "bedrock-mantle":
			return &awsScope{"bedrock-mantle", labels[i+1]}
		}
	}
	return nil
}

// isAWSKeyPair goes by the letters with which the ids of lasting and of temporary access keys begin.
func isAWSKeyPair(key string) bool {
	return strings.HasPrefix(key, "AKIA") || strings.HasPrefix(key, "ASIA")
}

// awsSigner signs with Signature Version 4. The key is an access key's id, its secret and perhaps a session token, with colons between.
func awsSigner(key string, scope awsScope) (authorizer, error) {
	parts := strings.Split(key, ":")
	if len(parts) == 2 {
		parts = append(parts, "")
	}
	if len(parts) != 3 || parts[1] == "" || strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errors.New("write an AWS access key as <id>:<secret>, or as <id>:<secret>:<session token>, without spaces")
	}
	return func(ctx context.Context, request *transport.Request) ([]string, error) {
		unsigned, err := http.NewRequestWithContext(ctx, http.MethodPost, request.URL, nil)
		if err != nil {
			return nil, err
		}
		hash := sha256.New()
		_, _ = io.Copy(hash, request.Body()) // the body is in memory
		unsigned.Header = request.Header
		unsigned.Header.Set("X-Amz-Content-Sha256", hex.EncodeToString(hash.Sum(nil)))
		request.Header = signer.SignV4WithServiceType(*unsigned, parts[0], parts[1], parts[2], scope.region, scope.service).Header
		return parts, nil
	}, nil
}
