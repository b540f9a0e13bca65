SET warre.dialect=trino;

SELECT s, try(to_hex(from_hex(s))), try(to_hex(from_base64(s))), try(to_hex(from_base64url(s))),
  try(to_hex(from_base32(s)))
FROM (VALUES 'AB', 'ME', '+w==', '-w', 'a') t(s);
--| AB	AB	00	00	00
--| ME	NULL	30	30	61
--| +w==	NULL	FB	NULL	NULL
--| -w	NULL	NULL	FB	NULL
--| a	NULL	NULL	NULL	NULL

SELECT n, to_hex(to_big_endian_32(n)), from_big_endian_64(to_big_endian_64(n)),
  to_hex(to_ieee754_64(n))
FROM (VALUES -2, 258, NULL) t(n);
--| -2	FFFFFFFE	-2	C000000000000000
--| 258	00000102	258	4070200000000000
--| NULL	NULL	NULL	NULL

SELECT from_big_endian_64(X'01');
-- error: DataError: needs 8 bytes

SELECT from_utf8(X'61E28262'), from_utf8(X'61C0AF62', '?'),
  to_hex(lpad(X'01', 3, X'AB') || reverse(X'0102'));
--| a�b	a?b	ABAB010201

SELECT to_hex(md5(to_utf8('comb'))), to_hex(hmac_sha1(to_utf8('comb'), X'07')),
  to_hex(murmur3(to_utf8('comb')));
--| 40A1269384FDA0E2827B751A7D34CEC0	C6CB7E7710668566BC1DFD9F74863040D0D00AEB	E4B3BE2CEE218C5E419B9BEC93F948AA

SELECT n, to_hex(spooky_hash_v2_64(to_utf8(rpad('', n, 'propolis'))))
FROM (VALUES 0, 9, 16, 40, 192, 300) t(n);
--| 0	232706FC6BF50919
--| 9	4D55DD12BB5EF942
--| 16	3F2CB27E57BDB2B4
--| 40	50D075BBAB118591
--| 192	537DA800B324F289
--| 300	772E270217EB9EB0

SELECT to_hex(to_ieee754_64(0e0 / 0e0));
--| 7FF8000000000000
