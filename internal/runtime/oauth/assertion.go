package oauth

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

const assertionLifetime = 5 * time.Minute

var errKey = errors.New("the client's private key cannot be read; it must be an RSA or P-256 key in PKCS #8, which starts with BEGIN PRIVATE KEY")

// isPrivateKey finds a key of any kind, so that none is ever sent as a password.
func isPrivateKey(secret string) bool { return strings.Contains(secret, "PRIVATE KEY-----") }

// addAssertion proves who we are with a signature, as RFC 7523 has it.
func addAssertion(form url.Values, p Provider, privateKey string, now time.Time) error {
	key, err := signingKey(privateKey)
	if err != nil {
		return err
	}
	signer, err := jose.NewSigner(key, nil)
	if err != nil {
		return err
	}
	assertion, err := jwt.Signed(signer).Claims(jwt.Claims{
		Issuer: p.ClientID, Subject: p.ClientID, Audience: jwt.Audience{cmp.Or(p.Issuer, p.TokenURL)},
		ID: rand.Text(), IssuedAt: jwt.NewNumericDate(now), Expiry: jwt.NewNumericDate(now.Add(assertionLifetime)),
	}).Serialize()
	form.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
	form.Set("client_assertion", assertion)
	return err
}

// signingKey reads PEM on one line, since a credential has no line breaks.
func signingKey(text string) (jose.SigningKey, error) {
	bare := strings.NewReplacer("-----BEGIN PRIVATE KEY-----", "", "-----END PRIVATE KEY-----", "", `\n`, "", " ", "").Replace(text)
	der, _ := base64.StdEncoding.DecodeString(bare) // what is damaged does not parse below
	parsed, _ := x509.ParsePKCS8PrivateKey(der)
	if key, ok := parsed.(*rsa.PrivateKey); ok {
		return jose.SigningKey{Algorithm: jose.RS256, Key: key}, nil
	}
	if key, ok := parsed.(*ecdsa.PrivateKey); ok && key.Curve == elliptic.P256() {
		return jose.SigningKey{Algorithm: jose.ES256, Key: key}, nil
	}
	return jose.SigningKey{}, errKey
}
