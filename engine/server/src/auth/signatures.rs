//! Lets jsonwebtoken check signatures with ring, which TLS needs anyway. It offers no shared-secret
//! algorithm, so a public key can never be mistaken for a secret.

use jsonwebtoken::crypto::{CryptoProvider, JwtVerifier, KeyUtils};
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::signature::{Error, Verifier};
use jsonwebtoken::{Algorithm, DecodingKey, DecodingKeyKind};
use ring::signature::{
    self as schemes, RsaPublicKeyComponents, UnparsedPublicKey, VerificationAlgorithm,
};

pub static PROVIDER: CryptoProvider = CryptoProvider {
    signer_factory: |_, _| Err(ErrorKind::InvalidAlgorithm.into()),
    verifier_factory: |algorithm, key| Ok(Box::new(PublicKey(*algorithm, key.clone()))),
    key_utils: KeyUtils::new_unimplemented(),
};

struct PublicKey(Algorithm, DecodingKey);

impl JwtVerifier for PublicKey {
    fn algorithm(&self) -> Algorithm {
        self.0
    }
}

impl Verifier<Vec<u8>> for PublicKey {
    fn verify(&self, message: &[u8], signature: &Vec<u8>) -> Result<(), Error> {
        let verified = match self.1.kind() {
            DecodingKeyKind::RsaModulusExponent { n, e } => {
                let scheme = match self.0 {
                    Algorithm::RS256 => &schemes::RSA_PKCS1_2048_8192_SHA256,
                    Algorithm::RS384 => &schemes::RSA_PKCS1_2048_8192_SHA384,
                    Algorithm::RS512 => &schemes::RSA_PKCS1_2048_8192_SHA512,
                    Algorithm::PS256 => &schemes::RSA_PSS_2048_8192_SHA256,
                    Algorithm::PS384 => &schemes::RSA_PSS_2048_8192_SHA384,
                    Algorithm::PS512 => &schemes::RSA_PSS_2048_8192_SHA512,
                    _ => return Err(Error::new()),
                };
                RsaPublicKeyComponents { n, e }.verify(scheme, message, signature)
            }
            DecodingKeyKind::SecretOrDer(point) => {
                let scheme: &dyn VerificationAlgorithm = match self.0 {
                    Algorithm::ES256 => &schemes::ECDSA_P256_SHA256_FIXED,
                    Algorithm::ES384 => &schemes::ECDSA_P384_SHA384_FIXED,
                    Algorithm::EdDSA => &schemes::ED25519,
                    _ => return Err(Error::new()),
                };
                UnparsedPublicKey::new(scheme, point).verify(message, signature)
            }
        };
        verified.map_err(|_| Error::new())
    }
}
