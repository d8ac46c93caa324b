//! Certificates and keys as people really save them. No error quotes the text, which may be a key.

use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::kafka::Error;

/// `what` is the file's part in the connection, such as "the CA bundle".
pub fn certificates(file: &[u8], what: &str) -> Result<Vec<CertificateDer<'static>>, Error> {
    match CertificateDer::pem_slice_iter(tidy(file).as_bytes()).collect::<Result<Vec<_>, _>>() {
        Ok(certificates) if certificates.is_empty() => {
            Err(invalid(format!("{what} holds no certificate in PEM form")))
        }
        Ok(certificates) => Ok(certificates),
        Err(_) => Err(invalid(format!("{what} holds a damaged PEM section"))),
    }
}

pub fn private_key(file: &[u8]) -> Result<PrivateKeyDer<'static>, Error> {
    let text = tidy(file);
    if text.contains("BEGIN ENCRYPTED") || text.contains(",ENCRYPTED") {
        return Err(invalid(
            "the private key is encrypted; store it without a passphrase",
        ));
    }
    PrivateKeyDer::from_pem_slice(text.as_bytes())
        .map_err(|_| invalid("the private key is not PKCS#1, PKCS#8 or SEC1 in PEM form"))
}

pub fn invalid(cause: impl Into<String>) -> Error {
    Error::misconfigured("SecretInvalid", cause)
}

/// Undoes a byte order mark, indentation, and files joined with no line end between them.
fn tidy(file: &[u8]) -> String {
    let text = String::from_utf8_lossy(file).replace("-----BEGIN ", "\n-----BEGIN ");
    let lines = text.split(['\r', '\n']).map(str::trim);
    lines.flat_map(|line| [line, "\n"]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn section(label: &str) -> String {
        format!("-----BEGIN {label}-----\nAAEC\nAwQF\n-----END {label}-----\n")
    }

    #[test]
    fn a_bundle_reads_the_same_however_it_was_saved() {
        let one = section("CERTIFICATE");
        let clean = one.repeat(2);
        let variants = [
            clean.replace('\n', "\r\n"),
            format!("\u{feff}{clean}"),
            clean.replace('\n', " \n    "),
            one.trim_end().repeat(2),
            format!("subject=CN = shop\n{one}\n# the next CA\n{one}"),
        ];

        let expected = certificates(clean.as_bytes(), "it").unwrap();

        assert_eq!(expected.len(), 2);
        for variant in variants {
            assert_eq!(
                certificates(variant.as_bytes(), "it").unwrap(),
                expected,
                "{variant:?}"
            );
        }
    }

    #[test]
    fn what_is_wrong_with_a_key_is_said_without_quoting_it() {
        let on_one_line = section("PRIVATE KEY").replace('\n', " ");
        for (file, cause) in [
            (section("ENCRYPTED PRIVATE KEY"), "encrypted"),
            (on_one_line, "PEM"),
        ] {
            let message = private_key(file.as_bytes()).unwrap_err().to_string();

            assert!(
                message.contains(cause) && !message.contains("AAEC"),
                "{message}"
            );
        }
    }
}
