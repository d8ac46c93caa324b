//! Certificates for one test run, made by the openssl command.

use std::process::Command;

use super::command;

pub const EC: &str = "ecparam -name prime256v1 -genkey";
pub const RSA_PKCS_1: &str = "genrsa -traditional 2048";

#[derive(Clone)]
pub struct KeyPair {
    pub certificate: String,
    pub key: String,
}

pub fn openssl(arguments: &str, input: &str) -> String {
    let mut openssl = Command::new("openssl");
    command::attempt(openssl.args(arguments.split_whitespace()), input).unwrap() + "\n"
}

impl KeyPair {
    pub fn authority(name: &str) -> Self {
        let key = openssl(EC, "");
        let request = format!("req -x509 -key /dev/stdin -subj /CN={name} -days 2");
        let certificate = openssl(&request, &key);
        Self { certificate, key }
    }

    /// For the user `name`, or the server at `address`, such as `IP:10.0.0.1`. With no `days` it has expired.
    pub fn issue(&self, name: &str, address: &str, key_kind: &str, days: u32) -> Self {
        let key = openssl(key_kind, "");
        let request =
            format!("req -new -key /dev/stdin -subj /CN={name} -addext subjectAltName={address}");
        let issuer = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&issuer, self.both()).unwrap();
        let sign = format!(
            "x509 -req -CA {} -copy_extensions copy -days {days}",
            issuer.path().display()
        );
        let certificate = openssl(&sign, &openssl(&request, &key));
        Self { certificate, key }
    }

    pub fn key_as_pkcs_8(&self) -> String {
        openssl("pkey", &self.key)
    }

    /// The key and the certificate in one file, as a broker takes them.
    pub fn both(&self) -> String {
        self.key_as_pkcs_8() + &self.certificate
    }
}
