use super::*;

#[test]
fn setting_that_fails_on_connecting_is_a_setup_error_without_its_detail() {
    let kind = redis::ErrorKind::InvalidClientConfig;
    let error = Error::of_link(&(kind, "Bad address", "s3cr3t".to_owned()).into());
    assert_eq!(error, Error::new(ErrorKind::Setup, "Bad address"));
}
