//! A fleet's options.

use std::fmt;

use redis::io::tcp::TcpSettings;
use redis::{Client, ConnectionInfo, IntoConnectionInfo};

use super::Fleet;
use crate::error::Error;

/// Opens a [`Fleet`] with options.
///
/// ```
/// use backoff_redis::Fleet;
///
/// # let url = "redis://127.0.0.1:1";
/// let fleet = Fleet::builder().prefix("billing:limits:").processes(12).open(url)?;
/// # Ok::<(), backoff_redis::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Builder {
    prefix: String,
    processes: u32,
    user: Option<String>,
    password: Option<String>,
    #[cfg(feature = "tls")]
    certificates: redis::TlsCertificates,
}

impl Fleet {
    /// Starts a background thread that connects to `url`, and returns without waiting for it. It
    /// needs no async runtime, and works inside one.
    ///
    /// The URL is `redis://[[user]:password@]host[:port][/db]`, `rediss://` with the `tls` feature,
    /// or `redis+unix:///path`. [`builder`](Self::builder) has more options.
    ///
    /// # Errors
    /// If the URL cannot be used. A Redis that is down is no error: see [`status`](Self::status).
    pub fn open(url: impl AsRef<str>) -> Result<Self, Error> {
        Self::builder().open(url)
    }

    /// Opens a fleet with options, such as a key prefix or a login.
    pub fn builder() -> Builder {
        Builder::new()
    }
}

impl Builder {
    pub(super) fn new() -> Self {
        Self {
            prefix: "backoff:".to_owned(),
            processes: 1,
            user: None,
            password: None,
            #[cfg(feature = "tls")]
            certificates: redis::TlsCertificates {
                client_tls: None,
                root_cert: None,
            },
        }
    }

    /// What each key begins with, before the throttle's name. It is `backoff:` unless set.
    pub fn prefix(mut self, prefix: impl Into<String>) -> Self {
        self.prefix = prefix.into();
        self
    }

    /// The least number of processes to share a limit with while Redis is down. It is 1 unless set,
    /// so a process that has never reached Redis takes the whole of a known limit.
    pub fn processes(mut self, processes: u32) -> Self {
        self.processes = processes;
        self
    }

    /// The ACL user, in place of the URL's.
    pub fn user(mut self, user: impl Into<String>) -> Self {
        self.user = Some(user.into());
        self
    }

    /// The password, in place of the URL's. It needs no escaping here.
    pub fn password(mut self, password: impl Into<String>) -> Self {
        self.password = Some(password.into());
        self
    }

    /// The authorities to trust, as PEM, in place of the system's.
    #[cfg(feature = "tls")]
    pub fn root_certificates(mut self, pem: impl Into<Vec<u8>>) -> Self {
        self.certificates.root_cert = Some(pem.into());
        self
    }

    /// The certificate chain and key to show the server, as PEM.
    #[cfg(feature = "tls")]
    pub fn client_certificate(
        mut self,
        chain: impl Into<Vec<u8>>,
        key: impl Into<Vec<u8>>,
    ) -> Self {
        self.certificates.client_tls = Some(redis::ClientTlsConfig {
            client_cert: chain.into(),
            client_key: key.into(),
        });
        self
    }

    /// Opens the fleet, as [`Fleet::open`] does.
    ///
    /// # Errors
    /// If the URL or a certificate cannot be used.
    pub fn open(self, url: impl AsRef<str>) -> Result<Fleet, Error> {
        let client = (url.as_ref().into_connection_info()).and_then(|info| self.client(info));
        let client = client.map_err(|error| Error::of_setup(&error))?;
        Fleet::start(client, self.prefix, self.processes)
    }

    fn client(&self, info: ConnectionInfo) -> redis::RedisResult<Client> {
        let mut login = info.redis_settings().clone().set_skip_set_lib_name();
        if let Some(user) = &self.user {
            login = login.set_username(user);
        }
        if let Some(password) = &self.password {
            login = login.set_password(password);
        }
        let tcp = TcpSettings::default().set_nodelay(true);
        let info = info.set_redis_settings(login).set_tcp_settings(tcp);
        #[cfg(feature = "tls")]
        {
            if let redis::ConnectionAddr::TcpTls { .. } = info.addr() {
                // rustls would panic in a build with two providers. One that is installed stays.
                _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
            }
            if self.certificates.root_cert.is_some() || self.certificates.client_tls.is_some() {
                return Client::build_with_tls(info, self.certificates.clone());
            }
        }
        Client::open(info)
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder")
            .field("prefix", &self.prefix)
            .field("processes", &self.processes)
            .finish_non_exhaustive()
    }
}
